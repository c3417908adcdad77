"""A loopback model that answers after a fixed delay: python benchmarks/server.py PORT MILLISECONDS"""

import asyncio
import json
import sys

from aiohttp import web

SAMPLES = {"string": "San Francisco", "integer": 3, "number": 2.5, "boolean": True, "array": [], "object": {}}


async def complete(request: web.Request) -> web.Response:
    """A well-formed call to the first tool, in a body of the size that a hosted service sends."""
    due = asyncio.get_running_loop().time() + int(sys.argv[2]) / 1000
    body = await request.json()
    message = {"role": "assistant", "content": None, "refusal": None, "annotations": []}
    for tool in body.get("tools", [])[:1]:
        schema = tool["function"]["parameters"]
        arguments = {
            name: SAMPLES.get(str(schema["properties"].get(name, {}).get("type")))
            for name in schema.get("required", [])
        }
        function = {"name": tool["function"]["name"], "arguments": json.dumps(arguments)}
        message["tool_calls"] = [{"id": "call_0123456789abcdefghijklmn", "type": "function", "function": function}]
    reply = {"id": "chatcmpl-0123456789abcdefghijklmnopqrs", "object": "chat.completion", "created": 1800000000}
    reply |= {"model": body["model"], "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]}
    reply["usage"] = {"prompt_tokens": 300, "completion_tokens": 30, "total_tokens": 330}
    await asyncio.sleep(due - asyncio.get_running_loop().time())
    return web.json_response(reply)


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None, access_log=None, backlog=1024)
