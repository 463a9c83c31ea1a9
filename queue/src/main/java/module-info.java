/** The rules for a shared cluster. Start at {@link dev.berth.queue.Queues}. */
module dev.berth.queue {
  requires transitive dev.berth.gang;
  requires com.google.common;
  requires static com.google.errorprone.annotations;
  requires static java.compiler;
  requires static org.immutables.value.annotations;

  exports dev.berth.queue;
}
