"""The rule that runs a loop's iterations on several threads. It is loaded only if one may be."""
