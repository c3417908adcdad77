"""The ways in which models write calls as text. To add one, write a module with a `FORMAT`, and list it here."""

from fceval_core.parsing.formats import (
    deepseek,
    function_tags,
    gemma,
    glm,
    harmony,
    invoke_tags,
    json_syntax,
    kimi,
    markers,
    minimax_elements,
    python_syntax,
    thinking,
)

# Where two begin at the same place, the earlier one reads it.
FORMATS = (
    thinking.FORMAT,
    harmony.FORMAT,
    function_tags.FORMAT,
    glm.FORMAT,
    invoke_tags.FORMAT,
    minimax_elements.FORMAT,
    deepseek.FORMAT,
    kimi.FORMAT,
    gemma.FORMAT,
    markers.FORMAT,
    json_syntax.FORMAT,
    python_syntax.FORMAT,
)
