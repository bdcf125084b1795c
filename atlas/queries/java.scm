(package_declaration [(identifier) (scoped_identifier)] @name) @module @forward
(class_declaration name: (identifier) @name) @class
(record_declaration name: (identifier) @name) @class
(record_declaration parameters: (formal_parameters (formal_parameter name: (identifier) @name) @field))
(interface_declaration name: (identifier) @name) @interface
(annotation_type_declaration name: (identifier) @name) @interface
(enum_declaration name: (identifier) @name) @enum
(enum_constant name: (identifier) @name) @variant
(method_declaration (modifiers "static") name: (identifier) @name @entry (#eq? @name "main")) @method
(method_declaration name: (identifier) @name body: (_)) @method
(method_declaration name: (identifier) @name) @method @forward
(annotation_type_element_declaration name: (identifier) @name) @method
(constructor_declaration name: (identifier) @name) @constructor
(compact_constructor_declaration name: (identifier) @name) @constructor
(field_declaration declarator: (variable_declarator name: (identifier) @name)) @field
(constant_declaration declarator: (variable_declarator name: (identifier) @name)) @constant

(import_declaration (scoped_identifier) @import)

; Spring and JAX-RS.
(class_declaration (modifiers (annotation
  name: (identifier) @_on (#any-of? @_on "RequestMapping" "Path")
  arguments: (annotation_argument_list . [
    (string_literal) @prefix
    (element_value_pair value: (string_literal) @prefix)])))) @mount
(method_declaration (modifiers [
  (marker_annotation name: (identifier) @verb @route.inherited)
  (annotation name: (identifier) @verb arguments: (annotation_argument_list [
    (string_literal) @route.relative
    (element_value_array_initializer (string_literal) @route.relative)
    (element_value_pair key: (_) @_key (#any-of? @_key "value" "path") value: (string_literal) @route.relative)]))]
  (#any-of? @verb "RequestMapping" "GetMapping" "PostMapping" "PutMapping" "PatchMapping" "DeleteMapping" "Path")))
