"""Rule 2, REMEDIATION_HEAD_ADVANCE_POLICY: the accepted head moves only on proof, or on the chair's authority.

The *accepted head* is the handoff's `head_sha`. Until there is one, pushes are free. After that, a push is judged by
the agent's *own change*: the new head against a merge of the accepted head and the base.

1. The chair's approval of a commit accepts it (CHAIR_APPROVED).
2. Rewritten history goes to the chair, unless the site has rewrites judged like any push.
3. No own change, as in a clean merge of the base, is accepted (BASE_SYNC). So is one that only takes back Rule 3's
   artifacts (ANU_HYGIENE).
4. Anything else needs a round of an authorization, and must be a micro-fix: within the expected files and the round's
   budget, with no objection from the diff judge that an approval has not waived (EXCEPTIONAL_OWNER_TRIGGER).
5. A refusal that the agent can mend goes back to the agent, once a round. Any other goes to the chair.

Commit messages and authors authorize nothing, since anyone can write them.

`facts.py` is what `gather/head.py` reads for it, `decide.py` is the policy above, `state.py` is what it remembers,
and `verdicts.py` puts the answers into words.
"""
