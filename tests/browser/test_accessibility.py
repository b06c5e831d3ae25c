"""axe-core finds nothing serious on any page, in either theme."""

from axe_playwright_python.sync_playwright import Axe

PAGES = {
    "": ".map[data-frames]",
    "?lesson=3": ".st-key-explore_body",
    "train?graph=supper-club": ".live-chart[data-frames]",
    "compare?graph=supper-club": ".top-row",
    "data": ".st-key-interactions",
    "lab": ".st-key-page h1, .st-key-page h3",
    "workspace": ".st-key-workspace_file",
}
# Text that is fading in would be measured at part of its contrast.
NO_FADES = "*, ::before, ::after { transition: none !important }"


def serious_faults(app, **options):
    found = Axe().run(app.page, options={"resultTypes": ["violations"]} | options)
    return [
        f"{fault['id']} on {app.page.url}: {node['html'][:150]} {node['failureSummary']}"
        for fault in found.response["violations"]
        if fault["impact"] in ("serious", "critical")
        for node in fault["nodes"]
    ]


def switch_theme(app, theme):
    app.page.emulate_media(color_scheme=theme, reduced_motion="reduce")
    app.page.wait_for_function(
        "(theme) => getComputedStyle(document.querySelector('.stApp')).colorScheme === theme",
        arg=theme,
    )
    return app.settle()


def test_no_page_has_a_serious_fault(app):
    faults = []
    app.page.emulate_media(reduced_motion="reduce")
    for path, last_drawn in PAGES.items():
        app.open(path).page.locator(last_drawn).first.wait_for()
        app.page.add_style_tag(content=NO_FADES)
        faults += serious_faults(switch_theme(app, "light"))
        faults += serious_faults(switch_theme(app, "dark"), runOnly=["color-contrast"])
    assert not faults, "\n".join(faults)
