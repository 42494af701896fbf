# yaml-language-server: $schema=schema.json
objective: How strong will a concrete mix be, in megapascals?
data: {example: concrete}
target: compressive_strength
