"""What is particular to each tree-sitter grammar: the types of its nodes."""

from typing import NamedTuple


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


class Grammar(NamedTuple):
    name: str  # its package is tree_sitter_NAME
    definitions: frozenset[str]
    variables: frozenset[str] = _set("")  # definitions only outside functions
    wrappers: frozenset[str] = _set("")  # parents that belong to a definition, such as `export`
    strings: frozenset[str] = _set("")  # their text counts to the last space
    indents: frozenset[str] = _set("")  # what is inside them is one level deeper
    optional: frozenset[str] = _set("")  # tokens that a formatter may add or drop anywhere
    function: str = "language"  # the package's function that gives the grammar


PYTHON = Grammar(
    "python",
    _set("function_definition class_definition type_alias_statement"),
    _set("assignment"),
    _set("decorated_definition"),
    _set("string concatenated_string format_specifier"),
    _set("block"),
    _set(";"),
)
JAVASCRIPT = Grammar(
    "javascript",
    _set("""function_declaration generator_function_declaration class_declaration abstract_class_declaration
    method_definition field_definition public_field_definition interface_declaration type_alias_declaration
    enum_declaration enum_assignment internal_module property_signature method_signature"""),
    _set("variable_declarator assignment_expression pair"),
    _set("export_statement lexical_declaration variable_declaration"),
    _set("string template_string template_literal_type regex"),
    optional=_set(";"),
)
TYPESCRIPT = JAVASCRIPT._replace(name="typescript", function="language_typescript")
TSX = TYPESCRIPT._replace(function="language_tsx")
GO = Grammar(
    "go",
    _set("function_declaration method_declaration type_spec type_alias field_declaration method_elem"),
    _set("const_spec var_spec"),
    strings=_set("interpreted_string_literal raw_string_literal rune_literal"),
    optional=_set(";"),
)
JAVA = Grammar(
    "java",
    _set("""class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration
    method_declaration constructor_declaration enum_constant"""),
    _set("variable_declarator"),
    _set("field_declaration constant_declaration"),
    _set("string_literal character_literal"),
)
RUST = Grammar(
    "rust",
    _set("""function_item struct_item enum_item union_item trait_item type_item const_item static_item mod_item
    macro_definition field_declaration enum_variant"""),
    strings=_set("string_literal raw_string_literal char_literal"),
)
C = Grammar(
    "c",
    _set("""function_definition struct_specifier union_specifier enum_specifier type_definition field_declaration
    enumerator preproc_def preproc_function_def"""),
    _set("init_declarator"),
    _set("declaration"),
    _set("string_literal char_literal"),
)
C_SHARP = Grammar(
    "c_sharp",
    _set("""class_declaration struct_declaration interface_declaration enum_declaration record_declaration
    delegate_declaration method_declaration constructor_declaration property_declaration enum_member_declaration
    local_function_statement"""),
    _set("variable_declarator"),
    _set("variable_declaration field_declaration"),
    _set("string_literal verbatim_string_literal raw_string_literal character_literal interpolated_string_expression"),
)
RUBY = Grammar(
    "ruby",
    _set("method singleton_method class module"),
    _set("assignment"),
    strings=_set("string heredoc_body regex subshell delimited_symbol"),
    optional=_set("; then"),
)
SHELL = Grammar(
    "bash",
    _set("function_definition"),
    _set("variable_assignment"),
    _set("declaration_command"),
    _set("string raw_string ansi_c_string heredoc_body expansion"),
    optional=_set(";"),
)
YAML = Grammar(
    "yaml",
    _set("block_mapping_pair flow_pair"),
    strings=_set("plain_scalar single_quote_scalar double_quote_scalar block_scalar"),
    indents=_set("block_mapping flow_mapping block_sequence flow_sequence"),
)
TOML = Grammar("toml", _set("pair table table_array_element"), strings=_set("string quoted_key bare_key"))

# The sets below hold for every grammar that has such a node.

COMMENTS = _set("comment line_comment block_comment html_comment line_continuation")
DECORATORS = _set("decorator attribute_item")  # where a grammar makes them siblings of what they decorate
FUNCTIONS = _set("""function_definition function_declaration generator_function_declaration function_expression
    arrow_function method_definition method_declaration constructor_declaration accessor_declaration func_literal
    lambda lambda_expression method singleton_method static_initializer""")
# Code inside a string.
HOLES = _set("""interpolation format_expression template_substitution template_type simple_expansion expansion
    command_substitution arithmetic_expansion""")
# Lists of statements, where they have no brackets of their own.
CONTAINERS = _set("""block statement_list body_statement block_body then stream document block_node block_mapping
    block_sequence""")
# Other nodes that have no closing token, and so end with their last statement.
OPEN_ENDED = _set("""else switch_case switch_default case_statement switch_block_statement_group switch_section table
    table_array_element file_scoped_namespace_declaration""")
