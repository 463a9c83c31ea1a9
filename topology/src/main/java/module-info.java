/** Cell trees and tenants. Start at {@link dev.berth.topology.CellConfig}. */
module dev.berth.topology {
  requires transitive dev.berth.core;
  requires com.google.common;
  requires static com.google.errorprone.annotations;
  requires static java.compiler;
  requires static org.immutables.value.annotations;

  exports dev.berth.topology;
  exports dev.berth.topology.internal to
      dev.berth.gang;
}
