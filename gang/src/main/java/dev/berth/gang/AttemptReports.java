package dev.berth.gang;

import dev.berth.gang.model.Attempt;

/**
 * What a host tells a {@link Dispatcher} of an {@link Attempt}, by its id. Reports may come late,
 * twice and in any order. Each returns false, and does nothing, if the attempt is already over.
 */
public interface AttemptReports {
  /** It runs. */
  boolean started(long attempt);

  /**
   * It could not be started, and never will be. The member waits again, and for a while avoids the
   * nodes that it failed on. After {@link #started} this does nothing.
   */
  boolean startFailed(long attempt);

  /**
   * It has done its work, and the member never runs again. That holds if it was being stopped too,
   * and if it has been reported gone or lost while the member still waits for another attempt.
   */
  boolean succeeded(long attempt);

  /** It has ended without success: it left as it was told to, or else it failed. */
  boolean gone(long attempt);

  /**
   * There is no trace of it, as when it died with the host. That is like an eviction, or like a
   * failed start if it was never confirmed.
   */
  boolean lost(long attempt);

  /**
   * It will not be stopped after all, for an eviction or a timeout. Plans are made without its gang
   * for a while. The stop of a gang that is suspended, cancelled or failed cannot be refused.
   */
  boolean evictionRefused(long attempt);
}
