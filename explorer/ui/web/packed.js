// Reads what `pack` in packing.py writes.

const ARRAYS = {
  bool: Uint8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

export function unpack(bytes) {
  const end = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const { buffer } = new Uint8Array(bytes.subarray(end)); // a copy, as typed arrays must be aligned
  return JSON.parse(new TextDecoder().decode(bytes.subarray(4, end)), (_, value) =>
    value?.$array ? new ARRAYS[value.$array](buffer, value.offset, value.length) : value,
  );
}
