# The defaults of `wsp teleop`, `wsp drive` and teleop.launch.py. To change them, pass a copy
# with `--config FILE` or `config:=FILE`. Flags and launch arguments override it.
/**:
  ros__parameters:
    # Address that the console listens on; off loopback it needs a token
    host: "127.0.0.1"
    # Its port; 0 picks a free one
    port: 8791
    # Serve HTTPS with a generated certificate and a token, for a headset on the LAN
    https: false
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
    # Its task, by name or file, in place of that episode's
    task: ""
    # Its scene, in place of that episode's
    seed: ""
    # Simulated robot, by name or file; empty is widowx_ai_pair
    embodiment: ""
    # Start frame of the first take
    frame_id: 0
    # File of the episodes to collect; empty is the task's own
    queue: ""
    # With RoboTwin, open that take at once and not when the first page asks
    prewarm_default: false
    # auto is rosbag2_py where installed, else mcap
    bag_writer: "auto"
    # Warn below this much free disk space
    low_space_mb: 1024
    # Stop the take below this much
    least_space_mb: 32
    # The bag to play
    bag: ""
    # Speed of playing
    rate: 1.0
    # Wait at the start
    paused: false
    # Folder of scripted episodes; empty is the cache
    episode_root: ""
    # A RoboTwin checkout to run, in place of the built-in tasks
    robotwin_root: ""
    # RoboTwin's interpreter; empty is wsp's own
    robotwin_python: ""
    # LeRobot's interpreter, for its robots and teleoperators; empty is wsp's own
    lerobot_python: ""
    # A LeRobot teleoperator, such as a leader arm, by name or file
    device: ""
    # RoboTwin's config and data folder
    task_config: "cross_clean_50"
    # Folder of the RoboTwin episodes' annotations
    annotation_root: "outputs/task3_annotations"
    # Physics steps for each episode row before the start frame; 0 is the episode's own
    prefix_replay_steps_per_action: 0
    # Episode rows in a start frame
    down_sample: 3
    # A robot's config, by name or path, in place of the simulator; mock or mock:CONFIG
    robot: ""
    # Seconds to wait for the robot's topics
    discovery_timeout: 15.0
    # How far ROS discovery reaches; SUBNET finds a robot on another computer
    discovery_range: "LOCALHOST"
    # Discrete steps, or motion in real time
    mode: "step"
    # Of a held key or a full stick, m/s
    linear_speed: 0.15
    # The same for turns, rad/s
    angular_speed: 0.8
    # Mapping of the joy topic: gamepad, game_controller, spacemouse or a file
    joy_config: "gamepad"
    # The ROS inputs that a person works, of joy, twist, pose, gripper and joints
    human_inputs: ""
    # File of limits for the guards
    guard_config: ""
    # Guard discrete steps too, as on a real robot
    guard_steps: false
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
    # screen makes up mean up in the camera picture
    move_frame: "world"
    # Step in the screen frame, pixels
    screen_step_px: 24.0
    # fixed_delta repeats the joint changes of an earlier trace
    control_mode: "calibrated"
    # That trace
    fixed_delta_source: ""
    # Caption teleoperation.mp4 with each command; the raw video stays clean
    show_video_overlay: false
    # force_qpos places the joints without physics, for debugging, and marks the take
    runtime_execution_mode: "physical_drive_target"
    # Frames in a second of physics
    camera_fps: 10
    # Cameras to record; the head camera always is
    cameras: "all"
    # Width x height; auto is 640x480 (320x240 in continuous mode), or RoboTwin's
    head_camera_size: "auto"
    # Of the other cameras; auto is 320x240, or RoboTwin's
    wrist_camera_size: "auto"
    # Of each eye in a headset; auto is 320x240, or the calibration's
    stereo_size: "auto"
    # Most stereo pictures in a second
    stereo_fps: 25
    # Kalibr or OpenCV file of a stereo camera, whose lenses and baseline the eyes take
    stereo_calibration: ""
    # Where delay, jitter and loss are put in
    inject_path: "video"
    # Delay to put in
    inject_delay_ms: 0.0
    # Most further delay, drawn evenly
    inject_jitter_ms: 0.0
    # Share of the pictures or motion inputs to lose
    inject_loss: 0.0
    # Seed of the jitter and loss
    inject_seed: 0
    # File of the audit's thresholds; empty is config/audit.yaml
    audit_config: ""
    # Of the recorded frames
    jpeg_quality: 90
    # auto is fast; for RoboTwin it is rt (ray tracing) on a GPU and shadows on a CPU
    render_preset: "auto"
    # Skip the system's Vulkan drivers
    software_render: false
    # Seconds allowed for a test frame
    render_timeout: 30.0
    # For arms, an address, a checkpoint or module:object; for the humanoid, an ONNX file
    policy: ""
    # LeRobot dataset that it was trained on, which gives its rate and cameras
    policy_dataset: ""
    # Keys and units of its observations and actions; auto is usually lerobot
    policy_layout: "auto"
    # Its rows a second; if empty, its dataset's or its layout's, usually 10
    policy_fps: ""
    # Rows of each chunk to play; 0 is its layout's number, usually all
    policy_rows: 0
    # What its state is; auto is its dataset's, or else measured
    policy_convention: "auto"
    # Show it the objects' poses, as observation.environment_state
    policy_object_poses: false
    # Seconds that it may take over one answer
    policy_timeout: 30.0
    # Seconds of the take for which it may drive at a stretch
    policy_max_seconds: 60.0
    # Let physics run on while it thinks, as a real robot's time does
    charge_inference: false
    # Address of the worker that runs LingBot-VA
    task3_lingbot_endpoint: ""
    # Address of the worker that runs Ctrl-World
    task3_ctrlworld_endpoint: ""
    # Seconds that one prediction may take
    task3_model_timeout: 900.0
    # A BVH file or a retargeted clip (npz) to play
    motion: ""
    # Mapping of a BVH skeleton, by name or path
    skeleton: "cmu"
    # Where the motion starts, s
    motion_from: 0.0
    # Where it stops, s; 0 is its end
    motion_to: 0.0
    # Added to the reference, s
    delay: 0.0
    # Most further delay of a frame, drawn evenly, s
    jitter: 0.0
    # Between the policy and the joints, s, in steps of 0.02
    action_delay: 0.0
    # Force of random pushes on the hands, N
    push: 0.0
    # Predict the reference over its delay
    predict: false
    # Of the camera that follows the humanoid
    follow_camera_size: "480x360"
