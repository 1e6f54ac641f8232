"""What is recorded without any hook: transcripts, commits and changes to files, now and in the past."""

from sayonce.sources.transcripts.reading import TranscriptReport, read_transcript

__all__ = ["TranscriptReport", "read_transcript"]
