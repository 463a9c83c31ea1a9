/** Berth's file formats, to and from models. */
module dev.berth.formats {
  requires transitive dev.berth.core;
  requires com.google.common;
  requires tools.jackson.databind;
  requires tools.jackson.dataformat.csv;
  requires tools.jackson.dataformat.yaml;
  requires static org.jspecify;

  exports dev.berth.formats;
  exports dev.berth.formats.trace;
}
