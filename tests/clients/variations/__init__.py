"""The variations, by name. The profiles cite these names, so a name never changes."""

from variations import held_out, replies, sign_in, streams, tools

BATCHES = {
    "main": tools.VARIATIONS | replies.VARIATIONS | streams.VARIATIONS | sign_in.VARIATIONS,
    "held-out": held_out.VARIATIONS,
}

# Here the order in which two replies arrive decides what the client does, so no status is compared.
RACES = {("prompts-missing-with-404", "claude-code")}
