package dev.berth.gang.model;

/**
 * The program around a dispatcher, as {@code Dispatcher.settle} drives it. The calls come one at a
 * time on the thread that settles, and may call the dispatcher. None should wait for a pod.
 */
public interface JobHost {
  /**
   * Stores a batch atomically and durably. Nothing is acted on before this returns. If it throws,
   * so does {@code settle}, whose next call offers the batch again.
   */
  void store(StateBatch batch) throws Exception;

  /**
   * Starts an attempt, and is never called twice for one. Report {@code started} or {@code
   * startFailed}, and later its end. If this throws, {@link #check} follows.
   */
  void start(Attempt attempt) throws Exception;

  /**
   * Asks an attempt to stop. It holds its room until its end is reported. This may come before its
   * start is confirmed, and is repeated after a restart, after five minutes, ten more, and so on.
   */
  void stop(Attempt attempt) throws Exception;

  /**
   * Asks how an attempt stands, as after a restart. Report {@code started} if it runs, its end if
   * it has one, and {@code lost} if there is no trace of it.
   */
  void check(Attempt attempt) throws Exception;

  /** Says that a gang has ended. A crash or an exception can make it come again. */
  default void ended(GangStatus gang) throws Exception {}

  /** Shows each action before it is carried out, those that are only news too. */
  default void onAction(Action action) throws Exception {}

  /**
   * Takes what any method but {@link #store} has thrown, so that one job cannot stop the others. By
   * default it goes to the {@link System.Logger}.
   */
  default void onError(Exception error) {
    System.getLogger(JobHost.class.getName())
        .log(System.Logger.Level.WARNING, "a call to the host failed", error);
  }
}
