"""Running the chunks of a loop on several threads. It is loaded only for code that does."""
