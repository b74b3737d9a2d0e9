"""A file for each verb: typed arguments, one body, and a typed result or a refusal. Every front end runs these.

What the verbs share is in `base`.
"""
