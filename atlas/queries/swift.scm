(class_declaration declaration_kind: ["class" "actor"] name: (_) @name) @class
(class_declaration declaration_kind: "struct" name: (_) @name) @struct
(class_declaration declaration_kind: "enum" name: (_) @name) @enum
(class_declaration declaration_kind: "extension" name: (_) @name) @scope
(protocol_declaration name: (_) @name) @interface
(typealias_declaration name: (type_identifier) @name) @type
(associatedtype_declaration name: (type_identifier) @name) @type
(enum_entry name: (simple_identifier) @name) @variant
(function_declaration name: (simple_identifier) @name) @function
(protocol_function_declaration name: (simple_identifier) @name) @method @forward
(init_declaration name: "init" @name) @constructor
(property_declaration name: (pattern (simple_identifier) @name)) @variable
(protocol_property_declaration name: (pattern (simple_identifier) @name)) @field
(computed_property) @body
(lambda_literal) @body

(import_declaration (identifier) @import)
(attribute (user_type) @entry (#eq? @entry "main"))
