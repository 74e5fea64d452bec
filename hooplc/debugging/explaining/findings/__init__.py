"""Why a line is fast or slow: its `loops`, its `checks`, and the `costs` of calls and memory."""
