# yaml-language-server: $schema=schema.json
objective: What is in the table of penguins?
data: {example: penguins}
task: explore
