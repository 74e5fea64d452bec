"""Unboxed lists, deques, dicts and sets. These load only for a program that makes a container.

`escapes` finds the containers that the interpreter never sees, and `unboxing` is the rule that
gives them native storage. `forms` is the language in which the other files declare operations.
"""
