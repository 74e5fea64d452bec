"""One self-contained HTML page about passes over any IR. Nothing here is public.

`wording` says how an IR's nodes and facts read, `drawing` and `layout` place a graph, and `visits`
turns a trace into plain data. `document` puts that data and the scripts in one file. The
compiler's `explain` brings its own wording and further tabs.
"""
