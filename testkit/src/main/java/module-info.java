/** Generators and invariants for property tests. Start at {@link dev.berth.testkit.Generators}. */
module dev.berth.testkit {
  requires transitive dev.berth.core;
  requires transitive dev.berth.gang;
  requires transitive dev.berth.queue;
  requires transitive net.jqwik.api;

  exports dev.berth.testkit;
}
