(source_file (function_item name: (identifier) @name @entry (#eq? @name "main")) @function)
(function_item name: (identifier) @name) @function
(function_signature_item name: (identifier) @name) @function @forward
(struct_item name: (type_identifier) @name) @struct
(union_item name: (type_identifier) @name) @struct
(enum_item name: (type_identifier) @name) @enum
(enum_variant name: (identifier) @name) @variant
(trait_item name: (type_identifier) @name) @interface
(type_item name: (type_identifier) @name) @type
(associated_type name: (type_identifier) @name) @type
(field_declaration name: (field_identifier) @name) @field
(const_item name: (identifier) @name) @constant
(static_item name: (identifier) @name) @constant
(macro_definition name: (identifier) @name) @macro
(mod_item name: (identifier) @name body: (_)) @module
(mod_item name: (identifier) @name @import !body) @module @forward
(impl_item type: (_) @name) @scope

; Items wrapped in a macro, such as `cfg_net! { pub fn bind() {} }`.
(macro_invocation (token_tree "{" ["fn" "struct" "enum" "impl" "trait" "mod" "type" "const" "static" "use"]) @items)

(use_declaration argument: (_) @import)

; Rocket and Actix attributes, then Axum and Actix routers.
(attribute
  (identifier) @verb (#any-of? @verb "get" "post" "put" "patch" "delete" "head" "options" "route")
  arguments: (token_tree . (string_literal) @route))
(call_expression
  function: (field_expression field: (_) @_call (#eq? @_call "route"))
  arguments: (arguments . (string_literal) @route (call_expression function: (identifier) @verb)))
(call_expression
  function: [(field_expression field: (_) @_call) (scoped_identifier name: (_) @_call)]
  (#any-of? @_call "route" "nest" "resource" "scope")
  arguments: (arguments . (string_literal) @route))
