; Shared by C and C++. A declarator is followed down to the name that it declares.
(function_definition declarator: (function_declarator declarator: (identifier) @entry (#eq? @entry "main")))
(function_definition declarator: (_) @declarator) @function
(function_definition body: (_) @body)
(declaration declarator: (_) @declarator) @variable
(field_declaration declarator: (_) @declarator) @field
(type_definition declarator: (_) @declarator) @type
(struct_specifier name: (_) @declarator body: (_)) @struct
(union_specifier name: (_) @declarator body: (_)) @struct
(enum_specifier name: (_) @declarator body: (_)) @enum
(enumerator name: (identifier) @name) @variant
(preproc_def name: (identifier) @name) @macro
(preproc_function_def name: (identifier) @name) @macro

(preproc_include path: (_) @import)
