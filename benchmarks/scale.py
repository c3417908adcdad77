"""Whether memory and the time for an attempt stay flat in a large run: python benchmarks/scale.py

The server answers at once, so the attempts a second are also all that one process can do.
"""

import json
import multiprocessing

import rig

ROLLOUTS = 10

if __name__ == "__main__":
    with rig.workplace(), rig.serving(0) as url:
        # The small run comes before and after, to show how far the machine's own speed has drifted.
        for size in (6000, 60_000, 6000):
            # Apart, since a command's peak memory starts from that of the process which starts it.
            (writer := multiprocessing.Process(target=rig.write_cases, args=(size,))).start()
            writer.join()
            cost = rig.measure(rig.run_command(url, "cases.jsonl", "-n", "all", "-r", str(ROLLOUTS)))
            attempts = json.loads(cost.output)["scored"]
            assert attempts == size * ROLLOUTS
            pace = f"{cost.seconds / attempts * 1000:.2f} ms each, {attempts / cost.seconds:.0f} a second"
            print(f"{attempts:,} attempts: {pace}, {cost.megabytes:.0f} MB at most", flush=True)
