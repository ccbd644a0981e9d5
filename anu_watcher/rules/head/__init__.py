"""Rule 2, REMEDIATION_HEAD_ADVANCE_POLICY: the accepted head moves only on proof, or on the chair's authority.

The *accepted head* is the handoff's `head_sha`. A push is judged by the agent's *own change*: the new head against a
merge of the accepted head and the base. `decide.py` asks in this order, and the first answer stands.

1. A new head that somebody else wrote into the handoff is taken as the chair's word (AMENDED). An earlier accepted one
   is taken for an old copy of the file, which is brought up to date.
2. With no accepted head, pushes are free until the task finishes or, unless `pin_on` says otherwise, until its PR is
   open and no draft (PINNED).
3. A commit that the chair approved is accepted (CHAIR_APPROVED). A follow-up that is new work pushes freely, and the
   head at which it finishes is accepted (NEW_WORK).
4. A rewound branch goes to the chair, once git itself shows it. So does a rewritten one, unless the site has rewrites
   judged like any push. If the chair rejects either, it goes to the agent.
5. A push that the chair rejected goes back to the agent, and one that only repeats it returns to the chair. So does one
   whose own change cannot be told, as after a merge of a branch that the PR was retargeted to.
6. No own change, as in a clean merge of the base, is accepted (BASE_SYNC). So is one that only takes back Rule 3's
   artifacts (ANU_HYGIENE).
7. Anything else needs a round of an authorization, one of its pushers if it lists any, and to be a *micro-fix*: within
   the expected files and the round's budget, with no objection from `rules/diff/` that an approval has not waived. It
   must not be a push that was refused before the order, and a second opinion may still stop it
   (EXCEPTIONAL_OWNER_TRIGGER).
8. A refusal that the agent can mend goes back to the agent, once a round. Any other goes to the chair.

Commit messages and authors authorize nothing, since anyone can write them. A closed PR is never asked about.

| file | holds |
| --- | --- |
| `facts.py` | what `gather/head.py` and `gather/push.py` read for it |
| `fix.py`, `resolution.py`, `bases.py` | what the own change amounts to, also in a conflict or under another base |
| `decide.py` | the eight points |
| `state.py` | what is remembered, and how an advance changes it |
| `outcome.py` | what follows when the head does not move |
| `chair.py` | what `approve --head` and `reject` do |
| `verdicts.py` | its words |
"""
