/** Gangs, tenants and preemption. Start at {@link dev.berth.gang.Dispatcher}. */
module dev.berth.gang {
  requires transitive dev.berth.topology;
  requires com.google.common;
  requires static com.google.errorprone.annotations;
  requires static java.compiler;
  requires static org.immutables.value.annotations;

  exports dev.berth.gang;
  exports dev.berth.gang.model;
  exports dev.berth.gang.internal.policy to
      dev.berth.queue;
}
