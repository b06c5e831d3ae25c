// Ends every component's script, which defines `render`.

// While a script is first loading, Streamlit's calls to it arrive in no fixed order.
export default function (component) {
  const { parentElement, data } = component;
  const before = parentElement.newest?.data;
  if (!(before?.key === data.key && before.changed > data.changed)) parentElement.newest = component;
  return render(parentElement.newest);
}
