"""Stand-ins for Prolific and MTurk on loopback, which enforce the documented rules.

They can throttle, and lose a reply after acting on the request. They also play the sites that
participants see, at `localhost`, which is another site than the study's `127.0.0.1`.
"""

import csv
import json
import logging
import math
import re
import secrets
import socket
import threading
import time
from decimal import Decimal
from html import escape
from urllib.parse import urlencode
from xml.etree import ElementTree

from flask import Flask, abort, jsonify, make_response, request
from werkzeug.serving import make_server


class Fake:
    def __init__(self):
        self.app = Flask(__name__)
        self.calls = []
        self.throttle_every = 0
        self.lose_reply_to = None  # A pattern: the next such call is carried out, unanswered.
        self.fail_before = None  # A pattern: the next such call gets a 503, and does nothing.
        self.after_call = lambda name: None
        self.spent = 0
        self.bonuses = []  # (submission, cents)
        self._lock = threading.Lock()
        self.app.before_request(self._before)
        self.app.after_request(self._after)
        self.add_routes()

    def __enter__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = make_server("127.0.0.1", 0, self._one_at_a_time, threaded=True)
        self.url = f"http://localhost:{self._server.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _one_at_a_time(self, environ, start_response):
        with self._lock:
            return self.app(environ, start_response)

    def _due(self, fault):
        due = getattr(self, fault) and re.search(getattr(self, fault), self.call_name() or "")
        if due:
            setattr(self, fault, None)
        return due

    def _before(self):
        if name := self.call_name():
            self.calls.append(name)
            self.check_key()
            if self.throttle_every and len(self.calls) % self.throttle_every == 0:
                self.throttle()
            if self._due("fail_before"):
                abort(503)

    def _after(self, response):
        if response.status_code < 300:
            self.after_call(self.call_name() or "")
            if self._due("lose_reply_to"):
                request.environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        return response


class FakeProlific(Fake):
    TOKEN = "dummy-prolific-token"

    def __init__(self):
        self.studies, self.submissions, self.prepared = {}, {}, {}
        self.hide_bonuses = False  # Prolific shows them only some minutes later.
        super().__init__()

    def call_name(self):
        return f"{request.method} {request.path}" if request.path.startswith("/api/") else None

    def require(self, condition, detail, status=400):
        if not condition:
            error = {"status": status, "error_code": 140007, "title": "Error", "detail": detail}
            abort(make_response({"error": error}, status))

    def check_key(self):
        given = request.headers.get("Authorization")
        self.require(given == f"Token {self.TOKEN}", f"Not valid: {given}", 401)

    def throttle(self):
        self.require(False, "Too many requests.", 429)

    def accept(self, person, status="ACTIVE", study=None):
        """A participant takes a place. Returns the link that they are sent to."""
        study = self.studies[study or list(self.studies)[-1]]
        assert study["status"] == "ACTIVE"
        id = secrets.token_hex(12)
        self.submissions[id] = {"id": id, "participant_id": person, "status": status}
        self.submissions[id]["study"], self.visitor = study["id"], id
        values = {"PROLIFIC_PID": person, "STUDY_ID": study["id"], "SESSION_ID": id}
        return re.sub(r"{{%(\w+)%}}", lambda name: values[name[1]], study["external_study_url"])

    def states(self):
        return {row["participant_id"]: row["status"] for row in self.submissions.values()}

    def page(self, rows):
        number, size = int(request.args.get("page", 1)), int(request.args.get("page_size", 20))
        self.require(number == 1 or (number - 1) * size < len(rows), "Invalid page.", 404)
        following = f"{request.base_url}?page={number + 1}" if number * size < len(rows) else None
        results = rows[(number - 1) * size : number * size]
        return {"results": results, "_links": {"next": {"href": following}}}

    def add_routes(self):
        app, require, api = self.app, self.require, "/api/v1"

        def with_fees(cents):
            return cents + round(cents / 3 * 1.2)

        def found(table, id):
            require(id in table, "Not found.", 404)
            return table[id]

        @app.post(f"{api}/study-cost-calculator/")
        def cost():
            body = request.json
            return {"total_cost": float(with_fees(body["reward"] * body["total_available_places"]))}

        @app.post(f"{api}/studies/")
        def create():
            study = request.json
            for key in ("name", "description", "external_study_url", "completion_codes"):
                require(study.get(key), f"{key} is required.")
            for key in ("total_available_places", "estimated_completion_time", "reward"):
                require(type(study.get(key)) is int and study[key] > 0, f"{key}: an integer.")
            require(study["prolific_id_option"] == "url_parameters", "prolific_id_option")
            hourly = study["reward"] * 60 / study["estimated_completion_time"]
            require(hourly >= 600, "The reward is below 6.00 an hour.")
            for code in study["completion_codes"]:
                require(code["code"] and code["code_type"] and code["actions"], "completion_codes")
                for action in code["actions"]:
                    returns = action["action"] == "REQUEST_RETURN"
                    require(not returns or action.get("return_reason"), "return_reason")
            study |= {"id": secrets.token_hex(12), "status": "UNPUBLISHED"}
            self.studies[study["id"]] = study
            return study, 201

        @app.get(f"{api}/studies/")
        def studies():
            return self.page(list(self.studies.values()))

        @app.route(f"{api}/studies/<id>/", methods=["GET", "PATCH"])
        def study(id):
            study = found(self.studies, id)
            if request.method == "PATCH":
                more = request.json["total_available_places"] - study["total_available_places"]
                require(more > 0, "Places can only be increased.")
                study["total_available_places"] += more
                self.spent += with_fees(more * study["reward"])
            return study

        @app.post(f"{api}/studies/<id>/transition/")
        def transition(id):
            study = found(self.studies, id)
            step = (study["status"], request.json["action"])
            after = {
                ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
                ("ACTIVE", "PAUSE"): "PAUSED",
                ("PAUSED", "START"): "ACTIVE",
                ("ACTIVE", "STOP"): "AWAITING REVIEW",
                ("PAUSED", "STOP"): "AWAITING REVIEW",
            }
            require(step in after, f"Cannot {step[1]} a study that is {step[0]}.")
            study["status"] = after[step]
            if step[1] == "PUBLISH":
                self.spent += with_fees(study["reward"] * study["total_available_places"])
            return study

        @app.get(f"{api}/submissions/")
        def submissions():
            rows = self.submissions.values()
            return self.page([row for row in rows if row["study"] == request.args["study"]])

        @app.get(f"{api}/submissions/<id>/")
        def submission(id):
            row = found(self.submissions, id)
            paid = [cents for to, cents in self.bonuses if to == id and not self.hide_bonuses]
            return {"id": id, "participant": row["participant_id"], "bonus_payments": paid}

        @app.post(f"{api}/submissions/<id>/transition/")
        def decide(id):
            row, body = found(self.submissions, id), request.json
            after = {"APPROVE": "APPROVED", "REJECT": "REJECTED"}[body["action"]]
            require(row["status"] in ("AWAITING REVIEW", after), f"It is {row['status']}.")
            if after == "REJECTED":
                require(len(body["message"]) >= 100 and body["rejection_category"], "message")
            row["status"] = after
            return row

        @app.post(f"{api}/submissions/bonus-payments/")
        def prepare():
            lines = list(csv.reader(request.json["csv_bonuses"].splitlines()))
            require(0 < len(lines) <= 200, "Between 1 and 200 bonuses.")
            for id, _ in lines:
                require(found(self.submissions, id)["study"] == request.json["study_id"], "study")
            batch = secrets.token_hex(12)
            self.prepared[batch] = [(id, int(Decimal(pounds) * 100)) for id, pounds in lines]
            amount = sum(cents for _, cents in self.prepared[batch])
            return {"id": batch, "amount": amount, "total_amount": with_fees(amount)}, 201

        @app.post(f"{api}/bulk-bonus-payments/<id>/pay/")
        def pay(id):
            batch = found(self.prepared, id)
            self.bonuses += batch  # Again and again, if asked again.
            self.spent += with_fees(sum(cents for _, cents in batch))
            return jsonify("The request to pay the bulk bonus has been received."), 202

        @app.get("/submissions/complete")
        def complete():
            row = self.submissions[self.visitor]
            codes = {code["code"]: code for code in self.studies[row["study"]]["completion_codes"]}
            action = codes[request.args["cc"]]["actions"][0]["action"]
            row["status"] = "RETURNED" if action == "REQUEST_RETURN" else "AWAITING REVIEW"
            return f"<h1>Prolific: {row['status']}</h1>"


class FakeMTurk(Fake):
    KEY = "DUMMYACCESSKEY"
    SCHEMA = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2006-07-14/"

    def __init__(self):
        self.hits, self.assignments, self.tokens, self.accepted = {}, {}, set(), {}
        super().__init__()

    def call_name(self):
        target = request.headers.get("X-Amz-Target", "")
        return target.removeprefix("MTurkRequesterServiceV20170117.") or None

    def require(self, condition, message, kind="RequestError"):
        if not condition:
            abort(make_response({"__type": kind, "Message": message}, 400))

    def check_key(self):
        signed = rf"AWS4-HMAC-SHA256 Credential={self.KEY}/\d+/us-east-1/mturk-requester/"
        known = re.match(signed, request.headers.get("Authorization", ""))
        self.require(known, "The security token is invalid.", "UnrecognizedClientException")

    def throttle(self):
        self.require(False, "Rate exceeded", "ThrottlingException")

    def accept(self, worker, assignment=None):
        """A worker accepts the newest HIT. Returns the page that frames the study."""
        assignment = assignment or secrets.token_hex(15).upper()
        self.accepted[assignment] = (worker, list(self.hits)[-1])
        return f"{self.url}/task/{assignment}"

    def submit(self, assignment):
        worker, hit = self.accepted.pop(assignment)
        row = {"AssignmentId": assignment, "WorkerId": worker, "HITId": hit}
        self.assignments[assignment] = row | {"AssignmentStatus": "Submitted"}

    def states(self):
        return {row["WorkerId"]: row["AssignmentStatus"] for row in self.assignments.values()}

    def link(self, assignment):
        query = {"assignmentId": assignment, "hitId": list(self.hits)[-1]}
        if assignment in self.accepted:
            query |= {"workerId": self.accepted[assignment][0], "turkSubmitTo": f"{self.url}/"}
        return f"{self.hits[query['hitId']]['url']}?{urlencode(query)}"

    def add_routes(self):
        @self.app.post("/")
        def api():
            return getattr(self, self.call_name())(**json.loads(request.data)) or {}

        @self.app.get("/task/<assignment>")
        def task(assignment):
            allowed = "allow-scripts allow-forms allow-same-origin allow-popups"
            return (
                f'<h1>MTurk</h1><iframe sandbox="{allowed}" style="width:98%;height:640px" '
                f'src="{escape(self.link(assignment))}"></iframe>'
            )

        @self.app.post("/mturk/externalSubmit")
        def external_submit():
            if len(request.form) < 2 or request.form["assignmentId"] not in self.accepted:
                abort(400)
            self.submit(request.form["assignmentId"])
            return "<h1>HIT submitted</h1>"

    def _cents(self, dollars):
        self.require(re.fullmatch(r"[0-9]+(\.)?[0-9]{0,2}", dollars), "Not an amount.")
        return int(Decimal(dollars) * 100)

    def _charge(self, count, cents, percent):
        self.spent += count * (cents + max(1, math.floor(Decimal(cents * percent + 50) / 100)))

    def _once(self, token):
        self.require(1 <= len(token) <= 64 and token not in self.tokens, "The token was used.")
        self.tokens.add(token)

    def _page(self, key, rows, MaxResults=10, NextToken="0"):
        self.require(1 <= MaxResults <= 100, "MaxResults")
        end = int(NextToken) + MaxResults
        return {key: rows[int(NextToken) : end], **({"NextToken": str(end)} if rows[end:] else {})}

    def CreateHIT(self, Question, **hit):
        for key, most in [("Title", 128), ("Description", 2000), ("Keywords", 1000)]:
            self.require(0 < len(hit[key]) <= most, key)
        for key in ("LifetimeInSeconds", "AssignmentDurationInSeconds"):
            self.require(30 <= hit[key] <= 31_536_000, key)
        self.require(0 <= hit["AutoApprovalDelayInSeconds"] <= 2_592_000, "AutoApprovalDelay")
        self.require(len(hit["QualificationRequirements"]) <= 10, "QualificationRequirements")
        url, height = ElementTree.fromstring(Question)
        self.require(url.tag == f"{{{self.SCHEMA}ExternalQuestion.xsd}}ExternalURL", "Question")
        self.require(url.text.startswith(("https://", "http://127.0.0.1:")), "HTTPS is required.")
        self.require(height.text.isdigit(), "FrameHeight")
        self._once(hit["UniqueRequestToken"])
        places, id = hit["MaxAssignments"], secrets.token_hex(15).upper()
        self._charge(places, self._cents(hit["Reward"]), 40 if places >= 10 else 20)
        hit |= {"HITId": id, "HITGroupId": "GROUP", "url": url.text}
        self.hits[id] = hit | {"Expiration": time.time() + hit["LifetimeInSeconds"]}
        return {"HIT": self.hits[id]}

    def GetHIT(self, HITId):
        self.require(HITId in self.hits, f"Hit {HITId} does not exist.")
        return {"HIT": self.hits[HITId]}

    def ListHITs(self, **paging):
        return self._page("HITs", list(self.hits.values()), **paging)

    def UpdateExpirationForHIT(self, HITId, ExpireAt):
        self.hits[HITId]["Expiration"] = ExpireAt

    def CreateAdditionalAssignmentsForHIT(self, HITId, UniqueRequestToken, **more):
        hit, added = self.hits[HITId], more["NumberOfAdditionalAssignments"]
        before = hit["MaxAssignments"]
        self.require(before >= 10 or before + added < 10, "InvalidMaximumAssignmentsIncrease")
        self._once(UniqueRequestToken)
        hit["MaxAssignments"] += added
        self._charge(added, self._cents(hit["Reward"]), 40 if before >= 10 else 20)

    def ListAssignmentsForHIT(self, HITId, **paging):
        rows = [row for row in self.assignments.values() if row["HITId"] == HITId]
        return self._page("Assignments", rows, **paging)

    def ApproveAssignment(self, AssignmentId, OverrideRejection=False):
        row = self.assignments[AssignmentId]
        allowed = ("Submitted", "Rejected") if OverrideRejection else ("Submitted",)
        self.require(row["AssignmentStatus"] in allowed, "InvalidAssignmentState")
        row["AssignmentStatus"] = "Approved"

    def RejectAssignment(self, AssignmentId, RequesterFeedback):
        row = self.assignments[AssignmentId]
        self.require(row["AssignmentStatus"] == "Submitted" and RequesterFeedback, "Invalid")
        row["AssignmentStatus"] = "Rejected"

    def SendBonus(self, WorkerId, AssignmentId, BonusAmount, Reason, UniqueRequestToken):
        self.require(re.fullmatch(r"A[A-Z0-9]{1,63}", WorkerId) and Reason, "WorkerId")
        self.require(self.assignments[AssignmentId]["WorkerId"] == WorkerId, "Another worker's.")
        self._once(UniqueRequestToken)
        self.bonuses.append((AssignmentId, self._cents(BonusAmount)))
        self._charge(1, self._cents(BonusAmount), 20)

    def ListBonusPayments(self, AssignmentId, **paging):
        amounts = [str(Decimal(cents) / 100) for to, cents in self.bonuses if to == AssignmentId]
        return self._page("BonusPayments", [{"BonusAmount": text} for text in amounts], **paging)
