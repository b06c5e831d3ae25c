// The only script that is sent with each rerun. It fetches the modules that do the work as files.

export default function (call) {
  const { parentElement, data } = call;
  // With arrays, the data is the header's length, the header as JSON, and then their bytes.
  const packed = data instanceof Uint8Array;
  const length = packed && new DataView(data.buffer, data.byteOffset).getUint32(0, true);
  const header = packed ? JSON.parse(new TextDecoder().decode(data.subarray(4, 4 + length))) : data;
  const { web, module } = header.component;
  const loading = Promise.all(
    ["host.js", module].map((file) => import(new URL(`${web}/${file}`, document.baseURI))),
  );
  loading.then(([{ update }, component]) => update(component, call));
  return () => setTimeout(() => loading.then(([{ release }]) => release(parentElement)));
}
