import getpass
import sys
from argparse import ArgumentParser, Namespace

from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from ingest.management.base import ServiceCommand
from sizetrack.errors import SizetrackError


class Command(ServiceCommand):
    help = "Add a user, or set a user's password, which is read from the terminal or stdin."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        what = parser.add_mutually_exclusive_group()
        what.add_argument(
            "--read-only", action="store_true", help="may sign in, but not change anything"
        )
        what.add_argument("--delete", action="store_true", help="remove the user")

    def run(self, options: Namespace) -> None:
        user = User.objects.filter(username=options.name).first()
        if options.delete:
            if user is None:
                raise SizetrackError(f"There is no user {options.name}.")
            user.delete()
            self.say(f"Deleted {options.name}.")
            return
        password = getpass.getpass() if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
        user = user or User(username=options.name, is_staff=True)
        try:
            validate_password(password, user)
        except ValidationError as error:
            raise ValidationError({"password": error.messages}) from None
        user.is_staff = user.is_staff and not options.read_only
        user.set_password(password)
        user.full_clean()
        user.save()
        role = " as staff" if user.is_staff else ""
        self.say(f"{user.username} can sign in{role}.")
