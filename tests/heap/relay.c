/* A plug-in that calls back from a frame of ROOM_BYTES. */
void relay(void (*function)(void));

void relay(void (*function)(void))
{
	volatile char room[ROOM_BYTES];

	*room = 1;
	function();
	*room += 1;
}
