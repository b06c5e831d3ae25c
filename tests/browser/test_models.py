"""Switching the model changes the picture, and a card's switches retrain it."""

from playwright.sync_api import expect


def test_each_model_draws_its_own_picture_and_ngcf_comes_apart(app):
    app.open("?graph=supper-club&model=mf&view=graph&panel=model")
    box, card = app.part("model_picture_box"), app.part("model_card")
    expect(box).to_contain_text("No message passes")
    expect(card).to_contain_text("144 learned parameters")

    app.choose("model", "PinSage")
    expect(app.part("model_picture").get_by_text("visits · α").first).to_be_visible()

    app.choose("model", "SimGCL")
    assert len(app.traces("model_noise")[0]["x"]) == 10 * 18

    app.choose("model", "SGL")
    for view in ("model_view_1", "model_view_2"):
        expect(app.part(view).get_by_text("Ana", exact=True)).to_be_visible()

    app.choose("model", "NGCF")
    expect(card).to_contain_text("528 learned parameters")
    products = app.part("model_picture").get_by_text("· product")
    expect(products).to_have_count(2)
    app.settle().part("ngcf_self_terms").click()
    expect(card).to_contain_text("336 learned parameters")
    expect(products).to_have_count(0)
