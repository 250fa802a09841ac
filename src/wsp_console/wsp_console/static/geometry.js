// Quaternions are w, x, y, z.

export const add = (a, b) => a.map((value, i) => value + b[i]);
export const subtract = (a, b) => a.map((value, i) => value - b[i]);
export const scaled = (a, factor) => a.map((value) => value * factor);

const cross = ([ax, ay, az], [bx, by, bz]) => [ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx];

export function rotate([w, ...axis], vector) {
  const twice = scaled(cross(axis, vector), 2);
  return add(add(vector, scaled(twice, w)), cross(axis, twice));
}

/** Returns a function from world points to pixels of a picture `heightPx` high. */
export function projector(camera, opticalPose, widthPx, heightPx) {
  const focalPx = heightPx / 2 / Math.tan((camera.fovy_deg * Math.PI) / 360);
  const [w, ...axis] = opticalPose.quat_wxyz;
  return (worldM) => {
    const [x, y, z] = rotate([w, ...scaled(axis, -1)], subtract(worldM, opticalPose.xyz_m));
    const perM = focalPx / Math.max(z, 0.01);
    return [widthPx / 2 + x * perM, heightPx / 2 + y * perM];
  };
}

/** The world direction of a pixel, one metre deep. */
export function ray(camera, opticalPose, [u, v]) {
  const focalPx = camera.height_px / 2 / Math.tan((camera.fovy_deg * Math.PI) / 360);
  return rotate(opticalPose.quat_wxyz, [(u - camera.width_px / 2) / focalPx, (v - camera.height_px / 2) / focalPx, 1]);
}
