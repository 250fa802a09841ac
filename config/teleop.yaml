# The defaults of `wsp teleop`, `wsp drive` and teleop.launch.py. To change them, pass a copy
# with `--config FILE` or `config:=FILE`. Flags and launch arguments override it.
/**:
  ros__parameters:
    # Address that the console listens on
    host: "127.0.0.1"
    # Its port; 0 picks a free one
    port: 8791
    # Folder of the bags
    bag_root: "bags"
    # Folder of the exported takes
    output_root: "outputs/task3_operator"
    # Let the Export button export scripted takes
    allow_scripted: false
    # Operator's name, unless the page gives one
    operator_name: ""
    # Episode of the first take
    episode_id: "stack_blocks_three__000000"
    # Start frame of the first take
    frame_id: 0
    # auto is rosbag2_py where installed, else mcap
    bag_writer: "auto"
    # Folder of scripted episodes; empty is the cache
    episode_root: ""
    # Episode rows for each start frame
    down_sample: 3
    # Step along the table, m
    planar_step: 0.06
    # Factor for left and right
    lateral_step_mult: 1.0
    # Step of lift and delift, m
    vertical_step: 0.02
    # Step of a turn, degrees
    rotate_deg: 8.0
    # Share of the gripper's travel
    gripper_step: 0.2
    # Step that the screen check expects, pixels
    screen_step_px: 24.0
    # force_qpos places the joints without physics, for debugging, and marks the take
    runtime_execution_mode: "physical_drive_target"
    # Recorded frames a second of physics
    fps: 10
    # Cameras to record; the head camera always is
    cameras: "head_camera,left_camera,right_camera"
    # Width x height
    head_camera_size: "640x480"
    # Width x height
    wrist_camera_size: "320x240"
    # Of the recorded frames
    jpeg_quality: 90
    # shadows looks better and wants a GPU
    render_preset: "fast"
    # Skip the system's Vulkan drivers
    software_render: false
    # Seconds allowed for a test frame
    render_timeout: 30.0
