"""The words that all participants see. A study file's [texts] table can replace any of them.

They are Markdown, without HTML. The page fills in the names in {braces}.
"""

from collections.abc import Mapping

from markdown_it import MarkdownIt

COMMON = {
    "consent": """\
This research study asks how people see pictures. It takes about {minutes} minutes.

We record your answers, how long they take, and the kind of screen and browser that you use. \
Answers may be published or shared, with nothing that identifies you.

Taking part is voluntary. You can stop at any time, and **Withdraw** erases your answers.""",
    "agree": "I agree to take part",
    "decline": "No, thank you",
    "declined": "You have not joined the study, and nothing was recorded. You can close this page.",
    "instructions_title": "Instructions",
    "continue": "Continue",
    "try_again": "Try again",
    "loading": "Loading…",
    "progress": "{done} of {total}",
    "debrief_title": "Thank you",
    "debrief": "All your answers are saved. They help us to learn whether people and computer "
    "models see alike.",
    "code": "Your completion code",
    "return": "Return to the recruiting site",
    "submit": "Submit",
    "ask_to_return": "Please return this task on the site where you found it.",
    "next_person": "Start for the next person",
    "saving": "Saving your answers. Please keep this page open.",
    "offline": "We cannot reach the server just now. Please keep this page open: your answers "
    "are kept, and we will keep trying.",
    "refused": "One answer could not be saved. Please carry on: we will ask it again at the end. "
    "If this keeps happening, tell the researcher.",
    "failed": "Something went wrong. Your answers so far are kept. Try again, and tell the "
    "researcher if this keeps happening.",
    "unknown_run": "The server no longer knows your run. Please tell the researcher.",
    "withdraw": "Withdraw",
    "withdraw_question": "Withdraw and erase all your answers? This cannot be undone.",
    "withdraw_yes": "Erase my answers",
    "withdraw_no": "Cancel",
    "withdrawn": "You have withdrawn, and your answers have been erased.",
    "cannot_withdraw": "To erase your answers, use the browser where you began, or ask the "
    "researcher.",
    "incompatible": "Sorry, this study cannot run properly on your screen. Thank you for trying.",
    "full": "This study has all the participants that it needs. Thank you for your interest.",
    "paused": "This study is paused. Please try again later.",
    "closed": "This study has closed. Thank you for your interest.",
    "bad_link": "This link is not valid. Please use the whole link that you were given.",
    "already_joined": "You have already begun this study, or taken part in it. Please continue in "
    "the browser where you began, or ask the researcher.",
    "accept_first": "This is a preview. Accept the task to begin.",
    "preview": "Preview: nothing is stored.",
    "no_script": "This study needs JavaScript. Please turn it on, or use another browser.",
}

# No images: a participant's browser must make no request to another site.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("image")


def as_html(texts: Mapping[str, str]) -> dict[str, str]:
    return {key: _MARKDOWN.render(text.strip()) for key, text in texts.items()}
