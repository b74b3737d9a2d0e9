"""The protocol's rules. Each holds its code, explanation, example, check and fixes in one place."""
