/** Drives scenarios and traces through the library. */
module dev.berth.simulator {
  requires transitive dev.berth.formats;
  requires dev.berth.scoring;
  requires com.google.common;
  requires static org.jspecify;

  exports dev.berth.simulator.pack;
  exports dev.berth.simulator.replay;
  exports dev.berth.simulator.internal.scenario to
      dev.berth.cli;
}
