"""Templates of short replies that the linker's training corpora have too few of."""

import random
import re
from collections.abc import Iterator, Sequence

# "{a|b}" stands for one of its choices.
_OPENINGS = (
    "{||||||Hi, |Hello! |Hmm, |Thanks. |Good question. |Sorry about that. |Thanks for the report. "
    "|Thanks for reaching out. }"
)
_ENDINGS = "{.|.|.||!|. Thanks.|. Sorry for the wait.}"
_SUBJECTS = (
    "{team|vendor|supplier|finance team|developers|manager|office|bank|courier|maintainers|lab"
    "|others|engineers|landlord|client|billing department}"
)
_TIMES = "{||| today| tomorrow| shortly| soon| later| this week| asap| on Monday| in a bit}"
_PROBLEMS = "{problem|issue|error|question|thing|crash|behaviour|bug|message|trouble}"
NON_ANSWERS = (
    # Holding replies.
    "{I'll|I will|We'll|We will|Will|Let me|I'm going to|I can} {look into|check|investigate"
    "|take a look at|dig into|have a look at|ask about|think about|follow up on|chase}"
    " {it|this|that}" + _TIMES,
    "{I'll|I will|We'll|Let me|I need to|I'd have to} {check with|ask|talk to|confirm with|ping}"
    " the "
    + _SUBJECTS
    + "{| first| and let you know| and report back| and come back to you| and get back to you}",
    "{I'll|I will|We'll|We will|Let me|Someone will} {find out|check|get back to you|update you"
    "|check and let you know|find out and get back to you|keep you posted}" + _TIMES,
    "{I'm|I am|We're|We are|Still|Our team is} {looking into|investigating|checking|working on}"
    " {it|this|that}{| now| and will update you}",
    "{I have|I've|We have|We've} {forwarded|escalated|passed} {this|your question|it} to the "
    + _SUBJECTS,
    "{Checking|Looking into it|On it|One moment|Give me a minute|Hold on, checking|Bear with me}",
    # Reports of the same problem.
    "{I have|I've got|I'm having|I am seeing|We have|We see|I get|I'm getting|I ran into|I hit"
    "|Having|Seeing|I am facing} {the same|exactly the same|a similar|this same|the exact same} "
    + _PROBLEMS
    + "{||| here| too| as well| on my machine| since the update| on Windows| on Linux}",
    "{Me too|Same here|Same|+1|Same for me|Same here, no luck so far|Following|Bump|Subscribing}",
    "{I'd like to know|I would love to know|I was wondering|I'm wondering|I'm curious about"
    "|I need to know|I am interested in} {this|that} {too|as well}",
    "{I can|Can|I can also|We can} {confirm|reproduce} {this|it|the issue}{| too| here}",
    "{This|It|That} {happens|fails|breaks|is happening} {for|to} {me|us} {too|as well}",
    # Questions back.
    "{Which|What} {one|version|file|order|room|account|date|model|tables|error|report} "
    "{do you mean|is that|are you using|are we talking about|did you try}?",
    "{What do you mean|Why do you ask|For what|Can you be more specific|What have you tried"
    "|Do you have a log|Are you sure|When did it start|Where did you see that}?",
    # Courtesies.
    "{Thanks|Thank you|Thanks for asking|Welcome|Good luck|Sorry to hear that|lol|Good point}",
    # Changes of topic.
    "{By the way,|BTW,|Unrelated, but|On another note,|Off topic, but|Separately,|Also, unrelated:}"
    " the {printer|meeting|car park|wiki|newsletter|lift|server room|party|survey|kitchen}"
    " {has moved|is out of order|starts at ten|was cancelled|looks great|is shut this week}",
    # Replies without knowledge.
    "{No idea|I don't know|Not sure|I have no idea|No clue|I wish I knew|Beats me|idk}{|, sorry}",
)
RESOLUTIONS = (
    "{Never mind|Nevermind|nvm|Ignore this|Please disregard|Scratch that|Ah|Update|OK|Sorry for the"
    " noise}{,|.|:} {I found|found|I figured out|I've worked out|I solved|I fixed|I have found}"
    " {it|the answer|the problem|the cause|what was wrong|a solution|it in the docs}",
    "{Never mind|nvm|Solved|Fixed|Figured it out|Found it|Got it working|Problem solved|Sorted"
    "|Answering my own question}{|, it was a typo|, my mistake|, it works now|, thanks anyway"
    "|, I had an old version|. It was my config|. I just had to restart}",
    "{It works now|It's working now|This is resolved|I got it to work|I no longer need this"
    "|I managed to solve it|I figured it out myself}{|, thanks| after all|, sorry for the noise}",
)
REMINDERS = (
    "{Still|I'm still|I am still|We are still} {stuck|waiting|looking|having this problem"
    "|seeing the error|trying to work it out|lost}{|| on this| here}",
    "{I tried|I've tried|Tried} {reinstalling|restarting|everything|again|the docs}"
    "{, no luck| but it still fails|, same result| and it didn't help}",
    "{I haven't found|I can't find|I couldn't find|I still haven't got|Can't figure out}"
    " {it|the answer|a solution|the cause}{|| yet}",
    "{It is|It's|This is|That is} {urgent|important|blocking me|for a customer|really annoying"
    "|getting worse|the second time|on the old laptop|the latest version|odd|due soon}",
    "{I found|I noticed|I see|I checked, and|Update:|Edit:|Also,} {|that }{it only happens at night"
    "|it fails on the server too|the reference is 52|others have it too|the log is empty"
    "|the link is dead|there is an old ticket about it|it used to work}",
    "{Three|Several|More|Other|A few more} {users|people|clients|colleagues} {asked about"
    "|ran into|complained about|hit|mentioned} {it|this}{| today| yesterday| this week}",
    "{Bump|It still doesn't work|Not solved yet|No luck so far|I forgot to say that I'm on Linux}",
)
COMPLETIONS = (
    "{Done|Finished|Sent|Fixed|Pushed|Merged|Uploaded|Updated|All done|OK, done|Booked|Sorted}"
    "{|| now|, please check|, have a look|, as promised|, sorry for the delay}",
    "{|As promised, |OK, |Done. |Update: }{I've|I have|I|I just|We've|Just} {sent|fixed|pushed"
    "|uploaded|updated|finished|submitted|added|attached|ordered}"
    " {it|that|them|the change|the file}",
)
DELAYS = (
    "{|Sorry, }{still|I'm still|I am still} {working on|waiting for|looking at|busy with}"
    " {it|this}",
    "{Not done yet|I haven't had time|Haven't started|I didn't get to it|Nearly there|Running late"
    "|I haven't sent it yet|It's not fixed yet}{|, sorry|, bear with me}",
)
_CHOICE = re.compile(r"\{([^{}]*)\}")


def generate_replies(templates: Sequence[str], count: int, rng: random.Random) -> Iterator[str]:
    for _ in range(count):
        opening = _OPENINGS if templates is NON_ANSWERS else ""
        body = rng.choice(templates)
        template = opening + body + ("" if body.endswith("?") else _ENDINGS)
        text = _CHOICE.sub(lambda match: rng.choice(match[1].split("|")), template)
        yield text.lower() if rng.random() < 0.2 else text
