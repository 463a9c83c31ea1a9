/** Decides where single pods run. Start at {@link dev.berth.core.Scheduler}. */
module dev.berth.core {
  requires transitive org.jspecify;
  requires com.google.common;
  requires static com.google.errorprone.annotations;
  requires static java.compiler;
  requires static org.immutables.value.annotations;

  exports dev.berth.core;
  exports dev.berth.core.decision;
  exports dev.berth.core.model;
  exports dev.berth.core.plugin;
  exports dev.berth.core.internal.evaluation to
      dev.berth.gang;
  exports dev.berth.core.internal.facts to
      dev.berth.gang;
  exports dev.berth.core.internal.fit to
      dev.berth.topology,
      dev.berth.gang;
  exports dev.berth.core.internal.ledger to
      dev.berth.topology,
      dev.berth.gang;
  exports dev.berth.core.internal.rules to
      dev.berth.gang;
  exports dev.berth.core.internal.search to
      dev.berth.topology,
      dev.berth.gang;
  exports dev.berth.core.internal.text to
      dev.berth.topology,
      dev.berth.gang,
      dev.berth.queue,
      dev.berth.formats,
      dev.berth.kubernetes,
      dev.berth.dump;
}
