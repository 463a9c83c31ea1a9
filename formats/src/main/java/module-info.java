/** Berth's file formats, to and from models. */
module dev.berth.formats {
  requires transitive dev.berth.queue;
  requires dev.berth.scoring;
  requires com.google.common;
  requires tools.jackson.databind;
  requires tools.jackson.dataformat.csv;
  requires org.snakeyaml.engine;
  requires static org.jspecify;

  exports dev.berth.formats;
  exports dev.berth.formats.config;
  exports dev.berth.formats.trace;
  exports dev.berth.formats.internal.text to
      dev.berth.simulator,
      dev.berth.kubernetes,
      dev.berth.cli;
  exports dev.berth.formats.internal.page to
      dev.berth.simulator,
      dev.berth.kubernetes;
  exports dev.berth.formats.internal.tree to
      dev.berth.kubernetes,
      dev.berth.dump;
  exports dev.berth.formats.internal.scenario to
      dev.berth.simulator,
      dev.berth.cli;

  uses dev.berth.core.plugin.Filter;
  uses dev.berth.core.plugin.Score;
}
