"""The diff judge: is this change a micro-fix? It serves a reviewer's suggestions and an agent's pushes alike.

`reading` turns each file's two versions into the statements that were removed and added. Then a change is refused if:

- it could not be read, deletes a file or changes a mode (`files`);
- it is careless: conflict markers, elided code, a debugger call (`careless`);
- it changes what the base offers to outsiders (`contracts`);
- it brings in a credential (`credentials`) or a package (`dependencies`);
- it adds a risky command or removes a safeguard (`cues/signs.toml`), or loosens a limit (`limits`);
- it changes logic in code about access, money, deletion, production or a gate (`places`);
- its tests check less than before (`assertions`).

Only source lines count against the budget (`size`).
"""
