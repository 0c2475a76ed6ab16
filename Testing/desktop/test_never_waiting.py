"""The real two-date CT, with work that is done unasked."""

import shutil

import psutil

from Testing.desktop.application import until
from Testing.desktop.test_real_scans import CT_TUMOR


def test_a_first_look_and_then_registrations_that_wait_for_the_pointer(user, shared_data):
    export = shared_data / "liver_ct_tace" / "two_dates.zip"
    user.choose_file("filesButton", export, wait=False)
    until(lambda: user.sees("firstLookPicture"), "the first look")
    user.wait()
    assert not user.sees("firstLookPicture")
    user.tab("Read")
    user.find_on_prior()  # which installs the packages, if no test has yet
    user.click("newButton")
    user.draw_caliper("portal", *CT_TUMOR)

    # Without their registrations, the images are opened again while the pointer lies on them.
    folder = user.ask("session().opened.folder")
    user.ask("session().close()")
    user.wait()
    renamed = folder.rename(folder.with_name(f"{folder.name}-again"))
    shutil.rmtree(renamed / "registrations")
    user.ask("awaits_registrations = False\nNone")
    user.choose_file("folderButton", renamed)
    user.app.send("mousemove", *user.point("portal", CT_TUMOR[0])[:2], "click", 4)
    user.wait()
    place = f"poses(), world('prior portal', {CT_TUMOR[0]}), session().opened.annotations"
    before = user.ask(f"repr(({place}))")
    until(lambda: user.ask("session().prepared") == 2, "both registrations")
    user.wait()
    assert user.ask(f"repr(({place}))") == before
    assert user.reads("preparationLabel") == "Lines up when you point away."

    poses = user.ask("poses()")
    user.tab("Read")
    assert not user.sees("registerButton")
    assert user.ask("poses()") == poses and user.ask(f"repr(({place}))") != before
    workers = psutil.Process(user.ask("os.getpid()")).children(recursive=True)
    assert user.quit() == 0
    assert not [each for each in psutil.wait_procs(workers, 10)[1] if each.status() != psutil.STATUS_ZOMBIE]
