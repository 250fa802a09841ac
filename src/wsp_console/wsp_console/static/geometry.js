// Quaternions are w, x, y, z.

export const add = (a, b) => a.map((value, i) => value + b[i]);
export const subtract = (a, b) => a.map((value, i) => value - b[i]);
export const scaled = (a, factor) => a.map((value) => value * factor);

const cross = ([ax, ay, az], [bx, by, bz]) => [ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx];

export function rotate([w, ...axis], vector) {
  const twice = scaled(cross(axis, vector), 2);
  return add(add(vector, scaled(twice, w)), cross(axis, twice));
}

/** The camera's fx, fy, cx and cy. One with no calibration is centred, and has square pixels. */
function pinholePx(camera) {
  const focalPx = camera.height_px / 2 / Math.tan((camera.fovy_deg * Math.PI) / 360);
  return camera.calibrated_px ?? [focalPx, focalPx, camera.width_px / 2, camera.height_px / 2];
}

/** Returns a function from world points to pixels of the picture, drawn at this size. */
export function projector(camera, opticalPose, widthPx, heightPx) {
  const [fx, fy, cx, cy] = pinholePx(camera);
  const [w, ...axis] = opticalPose.quat_wxyz;
  return (worldM) => {
    const [x, y, z] = rotate([w, ...scaled(axis, -1)], subtract(worldM, opticalPose.xyz_m));
    const depthM = Math.max(z, 0.01);
    return [((cx + (fx * x) / depthM) * widthPx) / camera.width_px, ((cy + (fy * y) / depthM) * heightPx) / camera.height_px];
  };
}

/** The world direction of a pixel, one metre deep. */
export function ray(camera, opticalPose, [u, v]) {
  const [fx, fy, cx, cy] = pinholePx(camera);
  return rotate(opticalPose.quat_wxyz, [(u - cx) / fx, (v - cy) / fy, 1]);
}
