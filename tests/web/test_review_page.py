"""The review grid, in Chromium."""

from playwright.sync_api import expect

from tests.web.browsing import button, saved
from weedscout.classes import CROP, SOIL
from weedscout.project import Pick


def test_cards_follow_what_is_corrected_elsewhere(served, open_page, project_of, photos):
    project = project_of(photos[0])
    project.summaries.up_to_date()
    first, second, *_ = project.summaries.to_review()
    page = open_page(served(project), "review")
    cards = page.locator(".plant-card")
    cards.first.get_by_role("link", name="Photo").click()
    expect(page.locator(".selection")).to_contain_text("Selected: grass")
    with saved(page, "/marks"):
        page.keyboard.press("c")
    page.go_back()
    cards.first.press("Enter")
    expect(cards.first.locator(".badge")).to_have_text("Crop")
    result = project.results.get(1)
    assert result.table.code[result.plant_at(first["point"]) - 1] == CROP

    project.history.undo(1)
    expect(cards.first.locator(".badge")).to_be_hidden()
    project.edit.mark(1, [Pick(*second["point"])], SOIL)
    expect(cards.nth(1).locator(".badge")).to_have_text("Not a plant")
    button(page, "The rest are right").click()
    expect(page.locator(".plant-card[data-done]:not([aria-busy])")).to_have_count(24)
    button(page, "Next plants").click()
    expect(page.locator(".empty")).to_contain_text("and so unchecked: 1 plant.")


def test_a_double_click_answers_one_card(served, open_page, project):
    page = open_page(served(project), "review", {"viewport": {"width": 700, "height": 640}})
    cards = page.locator(".plant-card")
    box = button(cards.nth(2), "Grass").bounding_box()
    assert cards.nth(3).bounding_box()["y"] > box["y"]
    page.mouse.dblclick(box["x"] + 9, box["y"] + 9, delay=40)
    expect(page.locator(".plant-card[data-done]:not([aria-busy])")).to_have_count(1)
    assert button(cards.nth(2), "Grass").bounding_box() == box
