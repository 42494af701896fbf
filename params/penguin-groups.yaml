# yaml-language-server: $schema=schema.json
objective: Which kinds of penguin do the measurements reveal?
data: {example: penguins}
task: clustering
target: species  # known labels: they only score the result
columns: {ignore: [island, sex, year]}
