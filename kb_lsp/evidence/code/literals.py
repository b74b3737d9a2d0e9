"""The value of a literal, so that quote style and escapes don't count as changes."""

import ast
import re
import tomllib
import warnings

_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


def python_text(prefix: str, content: str) -> str:
    """What stands between the quotes of a string with this prefix, or between two of its interpolations."""
    if "f" in prefix or "t" in prefix:
        content = content.replace("{{", "{").replace("}}", "}")
    if "r" in prefix or "\\" not in content:
        return content
    with warnings.catch_warnings(action="ignore"):  # an unknown escape stays as it is, with a warning
        try:
            return content.encode("latin-1", "backslashreplace").decode("unicode_escape")
        except UnicodeError:
            return content


def python_number(text: str) -> str:
    try:
        return repr(ast.literal_eval(text))
    except (SyntaxError, ValueError):
        return text


def other_number(text: str) -> str:
    """Formatters change the case of digits and exponents, and the zeros around a decimal point."""
    if parts := re.fullmatch(r"([0-9]*)\.([0-9]*?)0*((?:e.*)?)", text := text.lower()):
        return f"{parts[1] or 0}.{parts[2] or 0}{parts[3]}"
    return text


def quoted_text(language: str, quote: str, content: str) -> str:
    """The content of a JavaScript, Ruby or shell string, as it would be between double quotes, with quotes bare."""
    if quote == "'" and language == "bash":
        return content.replace("\\", "\\\\")
    if quote == "'" and language == "ruby":
        return re.sub(r"\\(['\\]?)", lambda match: "'" if match[1] == "'" else "\\\\", content)
    bare = '"$`' if language == "bash" else "'\""
    return _ESCAPE.sub(lambda match: match[1] if match[1] in bare else match[0], content)


def yaml_text(source: str) -> str:
    """A scalar. One that is not a string keeps its spelling, so that `5` and `"5"` differ."""
    import yaml

    try:
        value = yaml.load(f"- {source}\n", getattr(yaml, "CSafeLoader", yaml.SafeLoader))[0]
    except (yaml.YAMLError, ValueError):
        return source
    return f'"{value}' if isinstance(value, str) else source


def toml_text(source: str) -> str:
    """A string or a key."""
    try:
        return '"' + str(tomllib.loads(f"a = {source}")["a"] if source.startswith(("'", '"')) else source)
    except tomllib.TOMLDecodeError:
        return source
