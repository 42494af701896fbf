# yaml-language-server: $schema=schema.json
objective: How heavy is a penguin, and does each species need a model of its own?
data: {example: penguins}
target: body_mass_g
each: species
modeling: {effort: quick, models: [linear]}
