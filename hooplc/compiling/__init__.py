"""Driving the compiler: from a function and argument types to something that runs."""
