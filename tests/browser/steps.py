from playwright.sync_api import expect


def settled(page):
    page.wait_for_timeout(300)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)  # a widget whose script is still loading


def press(page, name):
    # By text: an open drop-down list hides everything else from the accessibility tree.
    page.locator("button:visible", has_text=name).first.click()


def choose_models(page, *names):
    page.get_by_role("combobox", name="Models to compare").click()
    for name in names:
        page.get_by_role("option", name=name, exact=True).click()
        settled(page)


def visit(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title, visible=True).click()
    settled(page)
