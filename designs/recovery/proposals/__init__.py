"""One module a decoder. Each proposes columns, and the refit decides which of them stay."""
