<?xml version="1.0" encoding="UTF-8"?>
<!-- wsp uses this only if you have no profile of your own. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <!-- Nodes that start together can miss each other's first announcements, and the next come 3 s
       later. This repeats them for 6 s. -->
  <participant profile_name="wsp" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <initialAnnouncements>
            <count>30</count>
            <period><nanosec>200000000</nanosec></period>
          </initialAnnouncements>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
  <!-- A service drops its answer if it has not discovered the caller within this time, and the
       caller then waits for ever. The usual 0.1 s is too short for nodes that have just started. -->
  <data_writer profile_name="service">
    <qos>
      <reliability>
        <max_blocking_time><sec>10</sec></max_blocking_time>
      </reliability>
    </qos>
  </data_writer>
</profiles>
